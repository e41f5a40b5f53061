# From bitcode to bitcode, with no plugin in the compiler. Run it in any folder:
#
#   make -f examples/bitcode/Makefile FLUXION_OPT=build/22/bin/fluxion-opt && ./spring
CLANG ?= clang-22
FLUXION_OPT ?= fluxion-opt
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))

spring: differentiated.bc
	$(CLANG) -O2 $< -lm -o $@

# Links the files, and defines d_energy.
differentiated.bc: main.bc energy.bc
	$(FLUXION_OPT) $^ --differentiate 'energy wrt(0) emit(gradient: d_energy)' -o $@

# LLVM's passes wait until the end, since they can lose derivatives.
%.bc: %.c
	$(CLANG) -O2 -Xclang -disable-llvm-passes -emit-llvm -c $< -o $@
