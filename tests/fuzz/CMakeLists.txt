# One program holds every target, so that there is one link: relicfs-fuzz --target=NAME.
target_compile_options(relic PRIVATE -fsanitize=fuzzer-no-link)
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
add_executable(relicfs-fuzz ${fuzz_sources})
target_link_options(relicfs-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(relicfs-fuzz PRIVATE fixtures)
