; Every clause and marker. @main returns 0 if they all do what they say. Each rule has a slope that
; no body has.
@none = constant [7 x i8] c"wrt(0)\00"

declare !fluxion.differentiable !0 double @cbrt(double)
!0 = !{!"wrt(0) pushforward($1)", ptr @cbrt_forward}
define internal { double, double } @cbrt_forward(double %x, double %dx) {
  %y = call double @cbrt(double %x)
  %dy = fmul double %dx, 7.0
  %one = insertvalue { double, double } poison, double %y, 0
  %both = insertvalue { double, double } %one, double %dy, 1
  ret { double, double } %both
}

; A closure is {release, apply, ...}. These two hold nothing, and so can be constants.
@back = internal constant { ptr, ptr } { ptr @keep, ptr @self_then_x }
@forth = internal constant { ptr, ptr } { ptr @keep, ptr @thousandfold }
define internal void @keep(ptr %map) {
  ret void
}
define internal { double, double } @self_then_x(ptr %map, double %t) {
  %dself = fmul double %t, 10.0
  %dx = fmul double %t, 100.0
  %one = insertvalue { double, double } poison, double %dself, 0
  %both = insertvalue { double, double } %one, double %dx, 1
  ret { double, double } %both
}
define internal double @thousandfold(ptr %map, double %dx) {
  %dy = fmul double %dx, 1000.0
  ret double %dy
}

define double @method(double %self, double %x) !fluxion.differentiable !1 {
  ret double %x
}
!1 = !{!"self(0) self_first generic(T = double, V = double[2]) where(T: floating_point, T: numeric, V: differentiable, V.element == T.tangent) vjp($1)", ptr @method_vjp}
define internal { double, ptr } @method_vjp(double %self, double %x) {
  %both = insertvalue { double, ptr } { double poison, ptr @back }, double %x, 0
  ret { double, ptr } %both
}

define double @same(double %x) !fluxion.differentiable !2 !fluxion.differentiable !3 {
  ret double %x
}
!2 = !{!"width(1) jvp($1)", ptr @same_jvp}
!3 = !{!"generic(T = i32) where(T == T.tangent) transpose($1)", ptr @negated}
define internal { double, ptr } @same_jvp(double %x) {
  %both = insertvalue { double, ptr } { double poison, ptr @forth }, double %x, 0
  ret { double, ptr } %both
}

define double @linear(double %x) !fluxion.differentiable !4 {
  ret double %x
}
!4 = !{!"linear transpose($1)", ptr @negated}
define internal double @negated(double %t) {
  %minus = fneg double %t
  ret double %minus
}

define double @frozen(double %x) !fluxion.differentiable !5 {
  ret double %x
}
!5 = !{!"inactive"}

define void @all(ptr %in, ptr %sum, ptr %last) !fluxion.differentiable !6 {
  %x = load double, ptr %in
  %a = call double @cbrt(double %x)
  %b = call double @method(double %x, double 1.0)
  %c = call double @same(double %x)
  %d = call double @linear(double %x)
  %e = call double @frozen(double %x)
  %ab = fadd double %a, %b
  %cd = fadd double %c, %d
  %abcd = fadd double %ab, %cd
  %total = fadd double %abcd, %e
  store double %total, ptr %sum
  store double %x, ptr %last
  ret void
}
!6 = !{!"wrt(0, 1) results(0) in(0: double[1]) inout(1: double) out(2: double) emit(gradient: d_all)"}
declare void @d_all(ptr, ptr, ptr, ptr, ptr)

define double @thrice(double %x) {
  %y = fmul double %x, 3.0
  ret double %y
}

declare { ptr, ptr } @fluxion.linear_function(ptr, ptr, ptr)
declare ptr @fluxion.linear_function_extract.original({ ptr, ptr })
declare ptr @fluxion.linear_function_extract.transpose({ ptr, ptr })
declare { ptr, ptr, ptr } @fluxion.differentiable_function(ptr, ptr, ptr, ptr)
declare ptr @fluxion.differentiable_function_extract.original({ ptr, ptr, ptr })
declare ptr @fluxion.differentiable_function_extract.jvp({ ptr, ptr, ptr })
declare ptr @fluxion.differentiable_function_extract.vjp({ ptr, ptr, ptr })
declare void @fluxion_release(ptr)

define double @slope_by(ptr %first) {
  %both = call { double, ptr } %first(double 1.0)
  %map = extractvalue { double, ptr } %both, 1
  %member = getelementptr ptr, ptr %map, i32 1
  %apply = load ptr, ptr %member
  %slope = call double %apply(ptr %map, double 1.0)
  call void @fluxion_release(ptr %map)
  ret double %slope
}

; 3 + 3 + 3
define double @use_bundle({ ptr, ptr, ptr } %bundle) {
  %f = call ptr @fluxion.differentiable_function_extract.original({ ptr, ptr, ptr } %bundle)
  %jvp = call ptr @fluxion.differentiable_function_extract.jvp({ ptr, ptr, ptr } %bundle)
  %vjp = call ptr @fluxion.differentiable_function_extract.vjp({ ptr, ptr, ptr } %bundle)
  %a = call double %f(double 1.0)
  %b = call double @slope_by(ptr %jvp)
  %c = call double @slope_by(ptr %vjp)
  %ab = fadd double %a, %b
  %abc = fadd double %ab, %c
  ret double %abc
}

; 3 * 3 * 3 * -1 * 9
define double @bundles() {
  %derived = call { ptr, ptr } @fluxion.linear_function(ptr @thrice, ptr @none, ptr null)
  %f = call ptr @fluxion.linear_function_extract.original({ ptr, ptr } %derived)
  %t = call ptr @fluxion.linear_function_extract.transpose({ ptr, ptr } %derived)
  %again = call { ptr, ptr } @fluxion.linear_function(ptr %t, ptr @none, ptr null)
  %tt = call ptr @fluxion.linear_function_extract.transpose({ ptr, ptr } %again)
  %given = call { ptr, ptr } @fluxion.linear_function(ptr @thrice, ptr @none, ptr @negated)
  %g = call ptr @fluxion.linear_function_extract.transpose({ ptr, ptr } %given)
  %bundle = call { ptr, ptr, ptr } @fluxion.differentiable_function(ptr @thrice, ptr @none, ptr null, ptr null)
  %a = call double @use_bundle({ ptr, ptr, ptr } %bundle)
  %b = call double %f(double %a)
  %c = call double %t(double %b)
  %d = call double %tt(double %c)
  %e = call double %g(double %d)
  ret double %e
}

@x = global double 8.0
@dx = global double 0.0
@sum = global double 0.0
@dsum = global double 1.0
@last = global double 0.0

define i32 @main() {
  call void @d_all(ptr @x, ptr @dx, ptr @sum, ptr @dsum, ptr @last)
  %slope = load double, ptr @dx
  %rules = fcmp une double %slope, 1016.0 ; 7 + 10 + 1000 - 1 + 0
  %value = call double @bundles()
  %markers = fcmp une double %value, -243.0
  %wrong = or i1 %rules, %markers
  %status = zext i1 %wrong to i32
  ret i32 %status
}
