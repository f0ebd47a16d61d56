#ifndef HELLO_H
#define HELLO_H

#include <stddef.h>
#include <stdint.h>

#define NAME_SIZE 32

struct hello {
    uint32_t device_id;
    char name[NAME_SIZE];
};

/* Gives NULL for a malformed packet. The caller frees the result. */
struct hello *hello_parse(const uint8_t *packet, size_t size);
void hello_log(const struct hello *hello);

#endif
