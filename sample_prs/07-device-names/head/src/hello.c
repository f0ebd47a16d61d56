#include "hello.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

struct hello *hello_parse(const uint8_t *packet, size_t size)
{
    if (size < 4)
        return NULL;

    struct hello *hello = calloc(1, sizeof *hello);
    if (!hello)
        return NULL;

    memcpy(&hello->device_id, packet, 4);
    hello->device_id = ntohl(hello->device_id);

    if (size < 5)
        return NULL;
    uint8_t length = packet[4];
    memcpy(hello->name, packet + 5, length);
    return hello;
}

void hello_log(const struct hello *hello)
{
    char line[64];
    snprintf(line, sizeof line, "hello from %08x (%s)", hello->device_id, hello->name);
    syslog(LOG_INFO, line);
}
