; Of a product, only the running value is taped: the factors are loaded again.
; RUN: %fluxion_opt -passes=fluxion -pass-remarks=fluxion -S %s 2>&1 | FileCheck %s
; RUN: %fluxion_opt '-passes=fluxion<no-recompute>' -pass-remarks=fluxion -disable-output %s 2>&1 \
; RUN:   | grep 'tapes 8 bytes per iteration' | count 3
; RUN: %fluxion_opt '-passes=fluxion<no-index>' -S %s | FileCheck %s --check-prefix=LINKED

; CHECK:     tapes 8 bytes per iteration
; CHECK-NOT: tapes
; CHECK:     define internal {{.*}} @fluxion.sweeps.product(
; CHECK:     call ptr @fluxion.rt.tape_alloc({{.*}}, i64 noundef %
; CHECK:     phi double

; LINKED:    define internal {{.*}} @fluxion.sweeps.product(
; LINKED:    phi double
; LINKED:    call ptr @fluxion.rt.tape_alloc({{.*}}, i64 noundef 16,
define double @product(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %running = phi double [ 1.0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds double, ptr %x, i64 %i
  %factor = load double, ptr %at
  %more = fmul double %running, %factor
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret double %more
}

define void @request(ptr %x, ptr %dx, i64 %n) {
  call void (...) @__enzyme_autodiff(ptr @product, ptr %x, ptr %dx, i64 %n)
  ret void
}

declare void @__enzyme_autodiff(...)
