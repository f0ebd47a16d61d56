#include "hello.h"

#include <arpa/inet.h>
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
    return hello;
}

void hello_log(const struct hello *hello)
{
    syslog(LOG_INFO, "hello from %08x", hello->device_id);
}
