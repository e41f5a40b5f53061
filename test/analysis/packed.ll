; Use gives a value its type: a float stays active inside an integer, at its own offset.
; RUN: %fluxion_opt -passes='print<fluxion-activity>' -disable-output %s 2>&1 | FileCheck %s

define float @f(ptr %pair) {
; CHECK:      %word{{.*}} = load i64
; CHECK-NEXT:   active float@4{{$}}
  %word = load i64, ptr %pair
; CHECK:      %count{{.*}} = trunc
; CHECK-NEXT:   constant
  %count = trunc i64 %word to i32
; CHECK:      %high{{.*}} = lshr
; CHECK-NEXT:   active float@0{{$}}
  %high = lshr i64 %word, 32
  %bits = trunc i64 %high to i32
  %value = bitcast i32 %bits to float
  %factor = sitofp i32 %count to float
  %result = fmul float %value, %factor
  ret float %result
}

define void @request(ptr %x, ptr %dx) {
  call void (...) @__enzyme_autodiff(ptr @f, ptr %x, ptr %dx)
  ret void
}

declare void @__enzyme_autodiff(...)
