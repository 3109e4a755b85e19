# Run by CPack on the staged files, for what Debian wants otherwise than `cmake --install`.
set(data ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

# Its zsh looks in site-functions only under /usr/local.
file(RENAME ${data}/zsh/site-functions ${data}/zsh/vendor-completions)

file(GLOB pages ${data}/man/man?/*)
if(NOT pages)
  message(FATAL_ERROR "The package needs its man pages: install lowdown and build again")
endif()
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
