/* Uses NVTX's payload and counter extensions. */
#include "work.h"
#include <nvtx3/nvToolsExtCounters.h>
#include <pthread.h>
#include <stddef.h>

#define FIELD(name) NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_##name
#define TYPE(name) NVTX_PAYLOAD_ENTRY_TYPE_##name
#define FLAG(name) NVTX_PAYLOAD_ENTRY_FLAG_##name
#define COUNT(array) (sizeof array / sizeof *array)

static nvtxDomainHandle_t domain;

/* A size of 0 makes a dynamic schema, and an ID of 0 leaves the choice to the tool. */
static uint64_t schema(const nvtxPayloadSchemaEntry_t *entries, size_t count, size_t size, uint64_t id) {
    return nvtxPayloadSchemaRegister(domain, &(nvtxPayloadSchemaAttr_t){
        .fieldMask = FIELD(TYPE) | FIELD(ENTRIES) | FIELD(NUM_ENTRIES) | (size ? FIELD(STATIC_SIZE) : 0) | (id ? FIELD(SCHEMA_ID) : 0),
        .type = size ? NVTX_PAYLOAD_SCHEMA_TYPE_STATIC : NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC,
        .entries = entries, .numEntries = count, .payloadStaticSize = size, .schemaId = id});
}

static nvtxEventAttributes_t named(const char *text) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = text};
}

/* As NCCL does: a core push, and a pop with a payload whose schema has an ID of the program's own. */
static void collective(void) {
    enum { ID = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 1 };
    nvtxPayloadEnum_t operations[] = {{"Sum", 0}, {"Max", 2}};
    uint64_t operation = nvtxPayloadEnumRegister(domain, &(nvtxPayloadEnumAttr_t){
        .fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES | NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE,
        .entries = operations, .numEntries = 2, .sizeOfEnum = sizeof(int)});
    struct call { char root; size_t bytes; int operation; } call = {-1, 4096, 2};
    nvtxPayloadSchemaEntry_t entries[] = {{0, TYPE(CHAR), "root"}, {0, TYPE(SIZE), "bytes"},
                                          {0, operation, "operation", .offset = offsetof(struct call, operation)}};
    schema(entries, COUNT(entries), sizeof call, ID);
    nvtxEventAttributes_t event = named("AllReduce");
    event.payloadType = NVTX_PAYLOAD_TYPE_INT32, event.payload.iValue = 7;
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePopPayload(domain, &(nvtxPayloadData_t){ID, sizeof call, &call}, 1);
}

static void *end_elsewhere(void *id) {
    float loss = 0.25;
    nvtxRangeEndPayload(domain, *(nvtxRangeId_t *)id, &(nvtxPayloadData_t){TYPE(FLOAT), sizeof loss, &loss}, 1);
    return 0;
}

/* Events whose names are in their payloads. */
static void named_by_payloads(void) {
    struct { char name[8]; short shape[3]; const char *note; } tensor = {"load", {2, -3, 4}, "größe"};
    nvtxPayloadSchemaEntry_t entries[] = {
        {FLAG(EVENT_MESSAGE), TYPE(CSTRING), .arrayOrUnionDetail = 8},
        {FLAG(ARRAY_FIXED_SIZE), TYPE(SHORT), "shape", .arrayOrUnionDetail = 3},
        {FLAG(POINTER) | FLAG(DEEP_COPY), TYPE(CSTRING), "note"}};
    nvtxPayloadData_t payload = {schema(entries, COUNT(entries), sizeof tensor, 0), sizeof tensor, &tensor};
    nvtxRangePushPayload(domain, &payload, 1);
    nvtxRangePopPayload(domain, 0, 0);

    strcpy(tensor.name, "train");
    pthread_t thread;
    nvtxRangeId_t id = nvtxRangeStartPayload(domain, &payload, 1);
    pthread_create(&thread, 0, end_elsewhere, &id);
    pthread_join(thread, 0);

    struct { nvtxStringHandle_t name; int count; int values[2]; } list = {nvtxDomainRegisterStringA(domain, "list"), 2, {5, 6}};
    nvtxPayloadSchemaEntry_t parts[] = {{FLAG(EVENT_MESSAGE), TYPE(NVTX_REGISTERED_STRING_HANDLE)}, {FLAG(HIDE), TYPE(INT)},
                                        {FLAG(ARRAY_LENGTH_INDEX), TYPE(INT), "values", .arrayOrUnionDetail = 1}};
    payload = (nvtxPayloadData_t){schema(parts, COUNT(parts), 0, 0), sizeof list, &list};
    nvtxMarkPayload(domain, &payload, 1);
    /* This length is far past the payload's end. */
    list.count = 1 << 30;
    nvtxMarkPayload(domain, &payload, 1);
}

static void counters(void) {
    uint64_t depth = nvtxCounterRegister(domain, &(nvtxCounterAttr_t){sizeof(nvtxCounterAttr_t), TYPE(INT64), "depth"});
    int64_t values[] = {8, 9}, times[] = {100, 200};
    nvtxCounterSampleInt64(domain, depth, -4);
    nvtxCounterSampleNoValue(domain, depth, NVTX_COUNTER_SAMPLE_UNAVAILABLE);
    nvtxCounterBatchSubmit(domain, &(nvtxCounterBatch_t){depth, values, sizeof values, 0, times, sizeof times});
}

int main(void) {
    domain = nvtxDomainCreateA("library");
    collective();
    named_by_payloads();
    counters();
    nvtxEventSubmit(domain, 0, 0);
    nvtxRangePushA("afterwards"), nvtxRangePop();
}
