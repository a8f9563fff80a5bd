/* Builds only with a compiler that is new enough, and runs only with OpenMP's runtime. */
#if __GNUC__ < 16 && __clang_major__ < 22
#error "nicegan needs GCC 16 or Clang 22, or later"
#endif

int omp_get_thread_num(void);

int main(void) {
    return omp_get_thread_num();
}
