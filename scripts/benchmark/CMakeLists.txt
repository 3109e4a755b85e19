pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
add_executable(relicfs-baseline EXCLUDE_FROM_ALL baseline.c)
target_link_libraries(relicfs-baseline PRIVATE PkgConfig::PNG)
