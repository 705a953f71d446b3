/* A mock of Microsoft's Kinect20.dll: the COM methods that pykinect2 calls, and Mock* exports for tests.
 *
 * Every interface is one Object with its own method table, filled in at the slots of pykinect2's type library.
 * Objects are counted, so that a test sees a leak or a double release.
 */
#include <stdint.h>
#include <string.h>
#include <windows.h>

#define EXPORT __declspec(dllexport)
enum { BODIES = 6, JOINTS = 25, SLOTS = 24 };

typedef struct { int32_t type; float x, y, z; int32_t state; } Joint;
typedef struct { uint64_t id; int32_t tracked, hands[2]; Joint joints[JOINTS]; } Body;
typedef struct { int64_t ticks; float floor[4]; Body bodies[BODIES]; } Frame;
typedef struct { void **methods; LONG references; const Body *body; } Object;
typedef void *Methods[SLOTS];

/* The order of FAULTS in dll.py. */
enum { NO_FAULT, FAIL_OPEN, FAIL_EVENT, FAIL_ACQUIRE, FAIL_JOINTS };

static Methods plain, sensor, image_source, depth_source, body_source, reader, event, reference, frame, body;
static Frame current;
static HANDLE arrived, released;
static LONG fault, open_count, is_open, subscriptions, objects;

static HRESULT make(void **methods, Object **out) {
    *out = calloc(1, sizeof(Object));
    **out = (Object){methods, 1, NULL};
    InterlockedIncrement(&objects);
    return S_OK;
}

static ULONG add_ref(Object *self) { return InterlockedIncrement(&self->references); }

static ULONG release(Object *self) {
    LONG remaining = InterlockedDecrement(&self->references);
    if (remaining < 0) abort();
    if (remaining == 0) { /* Not freed, so that a double release aborts above. */
        InterlockedDecrement(&objects);
        if (self->methods == reference) SetEvent(released);
    }
    return remaining;
}

static HRESULT not_implemented(void) { return E_NOTIMPL; }
static HRESULT succeed(void) { return S_OK; }

#define MAKER(kind) static HRESULT make_##kind(Object *self, Object **out) { return make(kind, out); }
MAKER(plain) MAKER(image_source) MAKER(depth_source) MAKER(body_source) MAKER(reader) MAKER(reference)

static HRESULT open_sensor(Object *self) {
    if (fault == FAIL_OPEN) return E_FAIL;
    open_count++;
    is_open = 1;
    return S_OK;
}

static HRESULT close_sensor(Object *self) { is_open = 0; return S_OK; }
static HRESULT body_count(Object *self, int *count) { *count = BODIES; return S_OK; }

/* pykinect2 declares the handle as a 32-bit integer. */
static HRESULT subscribe(Object *self, int32_t *handle) {
    arrived = CreateEventW(NULL, TRUE, FALSE, NULL);
    *handle = (int32_t)(intptr_t)arrived;
    subscriptions++;
    return S_OK;
}

static HRESULT unsubscribe(Object *self, int32_t handle) {
    subscriptions--;
    return CloseHandle((HANDLE)(intptr_t)handle) ? S_OK : E_HANDLE;
}

static HRESULT event_data(Object *self, int32_t handle, Object **out) {
    if (fault == FAIL_EVENT) {
        SetEvent(released);
        return E_FAIL;
    }
    ResetEvent(arrived);
    return make(event, out);
}

static HRESULT acquire(Object *self, Object **out) { return fault == FAIL_ACQUIRE ? E_PENDING : make(frame, out); }
static HRESULT floor_plane(Object *self, float *out) { memcpy(out, current.floor, sizeof current.floor); return S_OK; }
static HRESULT relative_time(Object *self, int64_t *out) { *out = current.ticks; return S_OK; }

static HRESULT refresh_bodies(Object *self, UINT capacity, Object **slots) {
    for (UINT i = 0; i < capacity; i++) {
        if (!slots[i]) make(body, &slots[i]);
        slots[i]->body = &current.bodies[i];
    }
    return S_OK;
}

static HRESULT tracking_id(Object *self, uint64_t *out) { *out = self->body->id; return S_OK; }
static HRESULT is_tracked(Object *self, BOOLEAN *out) { *out = self->body->tracked; return S_OK; }
static HRESULT get_left_hand_state(Object *self, int32_t *out) { *out = self->body->hands[0]; return S_OK; }
static HRESULT get_right_hand_state(Object *self, int32_t *out) { *out = self->body->hands[1]; return S_OK; }

static HRESULT get_joints(Object *self, UINT capacity, Joint *out) {
    if (fault == FAIL_JOINTS) return E_FAIL;
    memcpy(out, self->body->joints, capacity * sizeof(Joint));
    return S_OK;
}

BOOL WINAPI DllMain(HINSTANCE instance, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    void **tables[] = {plain, sensor, image_source, depth_source, body_source, reader, event, reference, frame, body};
    for (size_t i = 0; i < ARRAYSIZE(tables); i++) {
        for (int slot = 0; slot < SLOTS; slot++) tables[i][slot] = not_implemented;
        tables[i][1] = add_ref;
        tables[i][2] = release;
    }
    sensor[6] = open_sensor;
    sensor[7] = close_sensor;
    sensor[10] = sensor[13] = make_image_source; /* colour, body index */
    sensor[11] = make_depth_source;
    sensor[12] = make_body_source;
    sensor[18] = make_plain;                          /* CoordinateMapper */
    image_source[8] = image_source[9] = make_plain;   /* FrameDescription */
    depth_source[10] = make_plain;                    /* FrameDescription */
    body_source[7] = body_count;
    body_source[8] = make_reader;
    reader[3] = subscribe;
    reader[4] = unsubscribe;
    reader[5] = event_data;
    event[3] = make_reference;
    reference[3] = acquire;
    frame[3] = refresh_bodies;
    frame[4] = floor_plane;
    frame[5] = relative_time;
    for (int slot = 4; slot <= 18; slot++) body[slot] = succeed; /* orientations, confidences, lean */
    body[3] = get_joints;
    body[9] = get_left_hand_state;
    body[11] = get_right_hand_state;
    body[14] = tracking_id;
    body[15] = is_tracked;
    released = CreateEventW(NULL, FALSE, FALSE, NULL);
    return TRUE;
}

EXPORT HRESULT GetDefaultKinectSensor(Object **out) { return make(sensor, out); }

/* Publishes one frame, and returns whether the client released it within the timeout. */
EXPORT BOOL MockSend(const Frame *next, DWORD milliseconds) {
    current = *next;
    SetEvent(arrived);
    return WaitForSingleObject(released, milliseconds) == WAIT_OBJECT_0;
}

EXPORT void MockSetFault(LONG kind) { fault = kind; }
EXPORT LONG MockGetOpenCount(void) { return open_count; }
EXPORT LONG MockGetResourceCount(void) { return is_open + subscriptions + objects; }
