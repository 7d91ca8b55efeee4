# For checks of what must run on glibc 2.28. Read it after common.sh.
# shellcheck shell=bash
manylinux="$("$root/packaging/manylinux-environment")"

# Usage: old_cc ARGUMENT...
old_cc() { "$manylinux/bin/x86_64-conda-linux-gnu-gcc" "$@"; }

# Usage: on_old_glibc PROGRAM [ARGUMENT...]
# That glibc's loader starts the program, and finds none of the host's libraries.
on_old_glibc() {
  local libraries="$manylinux/x86_64-conda-linux-gnu/sysroot/lib64"
  "$libraries/ld-2.28.so" --inhibit-cache --library-path "$libraries:$manylinux/lib" "$@"
}

# Usage: expect_portable ELF_FILE...
# They need no library, symbol version or folder that RHEL 8 lacks.
expect_portable() {
  local file needs
  for file; do
    needs="$(readelf --dynamic --version-info --wide "$file" | sed -En 's/.*\((NEEDED|R.*PATH)\).*\[(.*)\]/\2/p; s/.*Name: ([^ ]*) .*/\1/p')"
    [[ "$needs" == *GLIBC_2.* ]] || fail "cannot read the versions that $file needs"
    ! grep --invert-match --line-regexp --extended-regexp \
      '(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux-x86-64)\.so\.[0-9]|GLIBC_2\.(1?[0-9]|2[0-8])(\.[0-9])?|GCC_[3-7](\.[0-9])+' <<< "$needs" ||
      fail "$file needs the above"
  done
}
