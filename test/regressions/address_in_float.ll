; A union travels as a double, and its bits become an address again.
; RUN: %fluxion_cc -O0 -Wno-override-module %s -o %t && %t

declare double @__enzyme_fwddiff(ptr, ...)

@factor = constant [2 x double] [double 1.0, double 3.0]
@cell = global ptr @factor
@holds_address = global i1 true

define double @scaled(double %x) {
entry:
  %number = load double, ptr @cell
  %is_address = load i1, ptr @holds_address
  br i1 %is_address, label %follow, label %done

follow:
  %bits = bitcast double %number to i64
  %address = inttoptr i64 %bits to ptr
  %second = getelementptr i8, ptr %address, i64 8
  %found = load volatile double, ptr %second
  br label %done

done:
  %by = phi double [ %number, %entry ], [ %found, %follow ]
  %product = fmul double %x, %by
  ret double %product
}

define i32 @main() {
  %slope = call double (ptr, ...) @__enzyme_fwddiff(ptr @scaled, double 2.0, double 1.0)
  %wrong = fcmp une double %slope, 3.0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
