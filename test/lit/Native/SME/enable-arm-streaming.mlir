// RUN: tilewright-opt %s --enable-arm-streaming | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: tilewright-opt %s --enable-arm-streaming="mode=locally enable-za" | FileCheck %s --check-prefixes=CHECK,LOCAL
// RUN: echo 'func.func @f(%%v: vector<[4]xf32>) { return }' \
// RUN:   | not tilewright-opt --enable-arm-streaming=mode=locally 2>&1 | FileCheck %s --check-prefix=ERROR

// DEFAULT: @marked() attributes {arm_streaming}
// LOCAL: @marked() attributes {arm_locally_streaming, arm_new_za}
// EXAMPLE: -enable-arm-streaming="mode=locally enable-za"
func.func @marked() { return }

// CHECK: @ignored() attributes {enable_arm_streaming_ignore}
func.func @ignored() attributes {enable_arm_streaming_ignore} { return }

// CHECK: @declared(){{$}}
func.func private @declared()

// ERROR: a scalable vector cannot cross the boundary
