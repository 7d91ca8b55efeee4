// The output of fit_vector_math.py, formatted. The constant term comes first.
#ifndef KILN_COMPILER_CODEGEN_VECTOR_MATH_COEFFICIENTS_H_
#define KILN_COMPILER_CODEGEN_VECTOR_MATH_COEFFICIENTS_H_

// (exp(r) - 1 - r) / r^2
static const double EXP_SERIES[] = {0.49999997, 0.16666539, 0.0416672193, 0.00836717337,
                                    0.00138823967};

// (log(1 + f) - f) / f^2
static const double LOG_SERIES[] = {-0.499999881, 0.333333254,  -0.250015855,
                                    0.200019822,  -0.166090652, 0.141816825,
                                    -0.132429659, 0.129052326,  -0.0762277395};

// erf(x) / x - 1, in x^2
static const double ERF_SERIES[] = {0.128379166,   -0.37612626,     0.112836003,   -0.0268544443,
                                    0.00518953521, -0.000802084222, 7.88912148e-05};

// log(erfc(x)), in x - 1
static const double LOG_ERFC_SERIES[] = {-1.84960556,   -2.6389668,    -0.84311831,
                                         -0.0415006876, 0.00989089347, -0.00182616431,
                                         0.000185574318};

// log2(erfc(x)) / x
static const double LOG2_ERFC_SERIES[] = {-1.62790859,    -0.918416381,    -0.148481622,
                                          0.028253682,    -0.000774629472, -0.00148944207,
                                          0.000445507845, -4.53586363e-05};

// (2^r - 1) / r
static const double EXP2_SERIES[] = {0.693147004, 0.240222424, 0.0555073358, 0.00967151299,
                                     0.00132647261};

// erfc(x) exp(x^2) / t, in t - 1/2, where t = 2 / (2 + x)
static const double ERFC_RATIO_SERIES[] = {0.510791361,  0.687160909,  0.558942735,  0.145742744,
                                           -0.172008857, -0.102954261, 0.0971735343, 0.0465885326,
                                           -0.066798158, 0.0108137103};

#endif
