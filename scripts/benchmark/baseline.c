/* relicfs-baseline FROM TO: what a plain exporter would spend on the PNGs under FROM.
 *
 * Each is decoded, off the clock, and then written to the same place under TO by libpng with its
 * defaults, in the same colour type. Prints the seconds spent encoding, writing and making folders.
 * libpng aborts on an error, for want of a jump buffer. */
#include <fts.h>
#include <limits.h>
#include <png.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static void require(bool succeeded, const char *path)
{
    if (!succeeded) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void write_frame(png_structp reader, png_infop frame, const char *path)
{
    FILE *file = fopen(path, "wb");
    png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(writer);
    require(file && info, path);
    png_init_io(writer, file);
    png_set_IHDR(writer, info, png_get_image_width(reader, frame),
                 png_get_image_height(reader, frame), png_get_bit_depth(reader, frame),
                 png_get_color_type(reader, frame), PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);

    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    png_color_16p key = NULL;
    int count = 0;
    if (png_get_PLTE(reader, frame, &colours, &count))
        png_set_PLTE(writer, info, colours, count);
    if (png_get_tRNS(reader, frame, &alphas, &count, &key))
        png_set_tRNS(writer, info, alphas, count, key);

    png_write_info(writer, info);
    png_write_image(writer, png_get_rows(reader, frame));
    png_write_end(writer, NULL);
    png_destroy_write_struct(&writer, &info);
    require(fclose(file) == 0, path);
}

static double time_frame(const char *from, const char *to)
{
    FILE *file = fopen(from, "rb");
    png_structp reader = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop frame = png_create_info_struct(reader);
    require(file && frame, from);
    png_init_io(reader, file);
    png_read_png(reader, frame, PNG_TRANSFORM_IDENTITY, NULL);
    require(fclose(file) == 0, from);

    double start = now_seconds();
    write_frame(reader, frame, to);
    double seconds = now_seconds() - start;
    png_destroy_read_struct(&reader, &frame, NULL);
    return seconds;
}

static double time_folder(const char *path)
{
    double start = now_seconds();
    require(mkdir(path, 0777) == 0, path);
    return now_seconds() - start;
}

static bool is_png(const FTSENT *entry)
{
    const char *extension = strrchr(entry->fts_name, '.');
    return entry->fts_info == FTS_F && extension && strcmp(extension, ".png") == 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: relicfs-baseline FROM TO\n", stderr);
        return 2;
    }
    FTS *walk = fts_open((char *[]){argv[1], NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    require(walk != NULL, argv[1]);
    double seconds = 0;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        char to[PATH_MAX];
        int length = snprintf(to, sizeof to, "%s/%s", argv[2], entry->fts_path + strlen(argv[1]));
        require(length < (int)sizeof to && entry->fts_errno == 0, entry->fts_path);
        if (entry->fts_info == FTS_D)
            seconds += time_folder(to);
        else if (is_png(entry))
            seconds += time_frame(entry->fts_path, to);
    }
    fts_close(walk);
    printf("%f\n", seconds);
    return EXIT_SUCCESS;
}
