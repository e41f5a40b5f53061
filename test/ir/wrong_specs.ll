; Each wrong spec is an error that names its function and says why.
; RUN: not %fluxion-opt %s -o %t 2>&1 | FileCheck %s
declare void @declared()
define double @rule(double %x) {
  ret double %x
}

define double @f(double %x, ptr %p, i32 %n)
    !fluxion.differentiable !0 !fluxion.differentiable !1 !fluxion.differentiable !2
    !fluxion.differentiable !3 !fluxion.differentiable !4 !fluxion.differentiable !5
    !fluxion.differentiable !6 !fluxion.differentiable !7 !fluxion.differentiable !8
    !fluxion.differentiable !9 !fluxion.differentiable !10 !fluxion.differentiable !11
    !fluxion.differentiable !12 !fluxion.differentiable !13 !fluxion.differentiable !14
    !fluxion.differentiable !15 !fluxion.differentiable !16 !fluxion.differentiable !17
    !fluxion.differentiable !18 !fluxion.differentiable !19 !fluxion.differentiable !20
    !fluxion.differentiable !21 !fluxion.differentiable !22 !fluxion.differentiable !23
    !fluxion.differentiable !24 !fluxion.differentiable !25 !fluxion.differentiable !26
    !fluxion.differentiable !27 !fluxion.differentiable !28 !fluxion.differentiable !29
    !fluxion.differentiable !30 !fluxion.differentiable !31 !fluxion.differentiable !32
    !fluxion.differentiable !33 !fluxion.differentiable !34 !fluxion.differentiable !35
    !fluxion.differentiable !36 {
  ret double %x
}

; CHECK-DAG: cannot differentiate 'f': {{.*}}'wrt' lists 0 twice
!0 = !{!"wrt(0, 0)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'wrt' lists 0 out of order
!1 = !{!"wrt(1, 0)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'wrt' names index 9, and the function has 3 parameters
!2 = !{!"wrt(9)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'wrt()' is empty
!3 = !{!"wrt()"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}expected an index at '-1)'
!4 = !{!"wrt(-1)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}expected ')' at the end
!5 = !{!"wrt(0"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}the clause 'wrt' appears twice
!6 = !{!"wrt(0) WRT(1)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}parameter 2 cannot be differentiated, since it holds no float
!7 = !{!"wrt(2)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}parameter 1 cannot be differentiated, since it is only a result
!8 = !{!"wrt(1) out(1: double)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'results' names index 1, and the function has 1 semantic results
!9 = !{!"results(1)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'self' names index 3
!10 = !{!"self(3)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'self_first' describes a rule
!11 = !{!"self(0) self_first"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}parameter 0 is not a pointer
!12 = !{!"in(0: double)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}parameter 1 is described twice
!13 = !{!"in(1: double) out(1: double)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}the extent of parameter 1 is not an integer parameter
!14 = !{!"in(1: double[arg 0])"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'arg' names index 7
!15 = !{!"in(1: double[arg 7])"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'real' is not a type
!16 = !{!"in(1: real)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}a type is larger than 64 KiB
!17 = !{!"in(1: double[2][99999])"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}a vector needs 1 to 1024 lanes
!18 = !{!"in(1: <0 x float>)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'where()' is empty
!19 = !{!"where()"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'U' is not a type
!20 = !{!"where(U: numeric)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'T' is bound to two types
!21 = !{!"generic(T = float, T = i8)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'small' is not a requirement
!22 = !{!"generic(T = float) where(T: small)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}a type has no member 'size'
!23 = !{!"generic(T = float) where(T.size == T)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}it is differentiable only where T == T.tangent, which does not hold
!24 = !{!"generic(T = i32) where(T: numeric, T == T.tangent) emit(gradient: a)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}an inactive function has no derivative to describe
!25 = !{!"inactive wrt(0)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}only a gradient or a pushforward that the spec defines can have a width
!26 = !{!"width(4)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'checkpoint' is not a clause
!27 = !{!"checkpoint"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'hessian' is not a kind of derivative
!28 = !{!"emit(hessian: b)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}the name 'llvm.c' is reserved
!29 = !{!"emit(gradient: llvm.c)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}'rule' is already defined
!30 = !{!"emit(gradient: rule)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}the gradient 'declared' has the type void () and should have double (double, ptr, ptr, i32)
!31 = !{!"wrt(0) emit(gradient: declared)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}a vjp needs to know what parameter 1 points to
!32 = !{!"emit(vjp: d)"}
; CHECK-DAG: cannot differentiate 'f': {{.*}}no function stands for '$2'
!33 = !{!"wrt(0) vjp($2)", ptr @rule}
; CHECK-DAG: cannot differentiate 'f': {{.*}}the vjp 'rule' has the type double (double) and should have { double, ptr } (double, ptr, i32)
!34 = !{!"wrt(0) vjp($1)", ptr @rule}
; CHECK-DAG: cannot differentiate 'f': {{.*}}its pullback rule has no vjp
!35 = !{!"wrt(0) pullback($1)", ptr @rule}
; CHECK-DAG: cannot differentiate 'f': {{.*}}a transpose runs later, and so needs a copy
!36 = !{!"wrt(0) transpose($1)", ptr @rule}

; CHECK-DAG: the !fluxion.differentiable of 'no_text' does not begin with a spec
define void @no_text() !fluxion.differentiable !{i32 1} {
  ret void
}

; CHECK-DAG: cannot differentiate 'counts': no parameter can be differentiated
declare !fluxion.differentiable !{!""} i32 @counts(i32)

; CHECK-DAG: cannot differentiate 'pair': a gradient needs a function that returns one float
define { double, double } @pair(double %x) !fluxion.differentiable !{!"emit(gradient: d_pair)"} {
  ret { double, double } zeroinitializer
}

; CHECK-DAG: cannot differentiate 'twice': the rules 'rule' and 'twice' match equally well
define double @twice(double %x) !fluxion.differentiable !{!"transpose($1)", ptr @rule} !fluxion.differentiable !{!"wrt(0) transpose($1)", ptr @twice} {
  ret double %x
}

; CHECK-DAG: cannot differentiate 'affine': {{.*}}linear
define double @affine(double %x) !fluxion.differentiable !{!"linear"} {
  %y = fadd double %x, 1.0
  ret double %y
}

; The requirements of a derivative are its own and its function's.
; CHECK-DAG: cannot differentiate 'generic': it is differentiable only where T: floating_point, U: differentiable, which
define double @generic(double %x) !fluxion.differentiable !{!"generic(T = i8, U = i8) where(T: floating_point)"} !fluxion.differentiable !{!"where(U: differentiable) emit(gradient: d_generic)"} {
  ret double %x
}

; CHECK-DAG: cannot differentiate 'calls_generic': 'generic' is differentiable only where T: floating_point, which
define double @calls_generic(double %x) !fluxion.differentiable !{!"emit(gradient: d_calls_generic)"} {
  %y = call double @generic(double %x)
  ret double %y
}

@spec = constant [7 x i8] c"wrt(0)\00"
declare { ptr, ptr } @fluxion.linear_function(ptr, ptr, ptr)
declare ptr @fluxion.linear_function_extract.vjp({ ptr, ptr })

; CHECK-DAG: the function or the spec of a bundle is not a constant
; CHECK-DAG: the transpose 'declared' has the type void () and should have double (double)
; CHECK-DAG: a bundle of fluxion.linear_function has no 'vjp'
define void @bundles(ptr %unknown) {
  %a = call { ptr, ptr } @fluxion.linear_function(ptr %unknown, ptr @spec, ptr null)
  %b = call { ptr, ptr } @fluxion.linear_function(ptr @rule, ptr @spec, ptr @declared)
  %c = call ptr @fluxion.linear_function_extract.vjp({ ptr, ptr } %b)
  ret void
}

declare ptr @fluxion.linear_function_extract.transpose(ptr)
declare ptr @fluxion.differentiable_function(ptr)

; CHECK-DAG: the marker has the type ptr (ptr); declare it as ptr ({ ptr, ptr })
; CHECK-DAG: 'fluxion.differentiable_function' of type ptr (ptr) is no marker
define void @mistyped_markers(ptr %p) {
  %a = call ptr @fluxion.linear_function_extract.transpose(ptr %p)
  %b = call ptr @fluxion.differentiable_function(ptr @rule)
  ret void
}

; CHECK-DAG: cannot differentiate 'variadic': it is variadic
declare !fluxion.differentiable !{!""} double @variadic(double, ...)
