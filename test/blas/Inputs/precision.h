// The float type of this build, and the Fortran symbol of a routine for it.
#ifdef SINGLE
#define REAL float
#define F(name) s##name##_
#else
#define REAL double
#define F(name) d##name##_
#endif
