// The AAPCS64 support routines that SME code calls, which older toolchains lack.
// They are local to the kernel's object, so other code keeps the toolchain's.
// Each changes only x14 to x17 and its result.

	.arch_extension sve
	.arch_extension sme

	.macro tilewright_routine name
	.section .text.\name, "ax", %progbits
	.type \name, %function
	.variant_pcs \name
	.p2align 2
\name:
	.endm

// Linux lets user code read the feature registers, and hides in them what it
// does not support. Bits 24 to 27 of this one say whether there is SME.
	.macro tilewright_unless_sme label
	mrs x16, id_aa64pfr1_el1
	ubfx x16, x16, #24, #4
	cbz x16, \label
	.endm

// Moves the slices that the TPIDR2 block at x16 describes: its buffer is at
// byte 0, its count at byte 8, and bytes 10 to 15 must be zero.
	.macro tilewright_move_za instruction
	ldr x14, [x16, #8]
	tst x14, #0xffffffffffff0000
	b.ne 3f
	ldr x16, [x16]
	cbz x16, 2f
	cbz x14, 2f
	mov w15, #0
1:	\instruction za[w15, 0], [x16]
	addsvl x16, x16, #1
	add w15, w15, #1
	cmp w15, w14
	b.ne 1b
2:	ret
3:	brk #1
	.endm

tilewright_routine __arm_tpidr2_save
	tilewright_unless_sme 2f
	mrs x16, tpidr2_el0
	cbz x16, 2f
	tilewright_move_za str

tilewright_routine __arm_tpidr2_restore
	mrs x16, tpidr2_el0
	cbnz x16, 3f
	mov x16, x0
	tilewright_move_za ldr

// Zero unless SVE instructions are legal. Bits 32 to 35 of the feature register
// say whether there is SVE.
tilewright_routine __arm_get_current_vg
	tilewright_unless_sme 3f
	mrs x16, svcr
	tbnz x16, #0, 1f
3:	mrs x16, id_aa64pfr0_el1
	ubfx x0, x16, #32, #4
	cbz x0, 2f
1:	cntd x0
2:	ret

// Streaming-compatible forms of the C library's memory functions.
tilewright_routine __arm_sc_memcpy
	b __arm_sc_memmove

tilewright_routine __arm_sc_memmove
	cbz x2, 3f
	mov x14, #0
	mov x15, #1
	cmp x0, x1
	b.ls 1f
	sub x14, x2, #1
	mov x15, #-1
1:	mov x17, x2
2:	ldrb w16, [x1, x14]
	strb w16, [x0, x14]
	add x14, x14, x15
	subs x17, x17, #1
	b.ne 2b
3:	ret

tilewright_routine __arm_sc_memset
	mov x14, x2
	cbz x14, 2f
1:	subs x14, x14, #1
	strb w1, [x0, x14]
	b.ne 1b
2:	ret

	.purgem tilewright_routine
	.purgem tilewright_move_za
	.purgem tilewright_unless_sme
	.text
