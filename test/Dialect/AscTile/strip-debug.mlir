// RUN: tilewright-opt %s -asctile-strip-debug | FileCheck %s

!t = tensor<32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @debugging
// CHECK-NEXT: asctile.sync_all
// CHECK-NEXT: return
func.func @debugging(%t: !t, %ok: i1) {
  asctile.assert %ok, "ok" : i1
  asctile.print ["text"]
  asctile.sync_all
  asctile.dump_tensor %t : !t
  return
}
