# Makes the man page NAME(SECTION) from the Markdown file PAGE. Run with `cmake -P`.
file(READ ${PAGE} text)

# The title gives way to the NAME section that man(1) and apropos(1) expect.
string(REGEX MATCH "^# ([^\n]*)\n+(.*)" matched "${text}")
if(NOT matched)
  message(FATAL_ERROR "${PAGE} must begin with `# Title`")
endif()
set(title "${CMAKE_MATCH_1}")
set(text "${CMAKE_MATCH_2}")
if(NOT text MATCHES "^## ")
  string(PREPEND text "## DESCRIPTION\n\n")
endif()
if(NOT text MATCHES "^## (NAME|Name)\n")
  string(PREPEND text "## NAME\n\n${NAME} - ${title}\n\n")
endif()

# Links between pages become references to man pages.
string(REGEX REPLACE "\\[[^]]*\\]\\(relicfs\\.1\\.md[^)]*\\)" "**relicfs**(1)" text "${text}")
string(REGEX REPLACE "\\[[^]]*\\]\\(([a-z-]+)\\.md[^)]*\\)" "**relicfs-\\1**(7)" text "${text}")

# With the title gone, each heading moves up a level.
string(REGEX REPLACE "\n#(#+ )" "\n\\1" text "\n${text}")

string(TOUPPER ${NAME} heading)
file(WRITE ${OUTPUT}.md "${text}")
execute_process(
  COMMAND ${LOWDOWN} -s -Tman --out-no-smarty -M title=${heading} -M section=${SECTION}
          -M "source=relicfs ${VERSION}" -o ${OUTPUT} ${OUTPUT}.md
  COMMAND_ERROR_IS_FATAL ANY)
