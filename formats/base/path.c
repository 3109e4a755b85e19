#include "formats/base/path.h"

#include <ctype.h>
#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct path path_printf(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

/* Paths are made by the hundred thousand, and printf would take several times as long. */
static void append(struct path *path, size_t at, const char *text, size_t length)
{
    if (at + length < sizeof path->text) {
        memcpy(path->text + at, text, length);
        path->text[at + length] = '\0';
    } else {
        path->text[0] = '\0';
    }
}

struct path path_join(const char *folder, const char *name)
{
    struct path path;
    size_t length = strlen(folder);
    append(&path, 0, folder, length);
    if (*folder && *name && strcmp(folder, "/") != 0)
        append(&path, length++, "/", 1);
    append(&path, length, name, strlen(name));
    return path;
}

struct path path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct path folder;
    append(&folder, 0, path, slash ? (size_t)(slash - path) + (slash == path) : 0);
    return folder;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct path path_fold_case(const char *path)
{
    struct path folded = path_join(path, "");
    for (char *letter = folded.text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return folded;
}

size_t path_depth(const char *path)
{
    size_t depth = *path != '\0';
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return NULL;
    if (length == 0 || folder[length - 1] == '/' || path[length] == '\0')
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

int path_locate(const char *path, struct path *out, struct error *error)
{
    struct path trimmed = path_printf("%s", path);
    for (size_t end = strlen(trimmed.text); end > 1 && trimmed.text[end - 1] == '/'; end--)
        trimmed.text[end - 1] = '\0';
    const char *name = path_name(trimmed.text);
    bool has_own_name = *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    struct path folder = has_own_name ? path_folder(trimmed.text) : trimmed;
    struct path real;
    if (!realpath(has_own_name && !*folder.text ? "." : folder.text, real.text))
        return fail_errno(error, "%s", path);
    *out = path_join(real.text, has_own_name ? name : "");
    return 0;
}

struct path path_in_view(const char *path)
{
    struct path name = path_join(path, "");
    while (path_depth(name.text) > 2)
        name = path_folder(name.text);
    return name;
}

/* Gives `name` itself if the folder has it, or nothing like it. */
static struct path join_any_case(const char *folder, const char *name)
{
    struct path path = path_join(folder, name);
    DIR *listing = access(path.text, F_OK) == 0 ? NULL : opendir(*folder ? folder : ".");
    const struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing)) && strcasecmp(entry->d_name, name) != 0)
        continue;
    if (entry)
        path = path_join(folder, entry->d_name);
    if (listing)
        closedir(listing);
    return path;
}

struct path path_split_at_file(const char *path, bool any_case, struct path *inside)
{
    struct path outside = path_printf("%s", *path == '/' ? "/" : "");
    struct stat info;
    for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
        if (stat(outside.text, &info) == 0 && !S_ISDIR(info.st_mode))
            break;
        size_t length = strcspn(path, "/");
        struct path name = path_printf("%.*s", (int)length, path);
        outside =
            any_case ? join_any_case(outside.text, name.text) : path_join(outside.text, name.text);
        if (!*outside.text || !*name.text)
            return *inside = path_join("", "");
        path += length;
    }
    *inside = path_join(path, "");
    return outside;
}
