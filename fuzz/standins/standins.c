// What a tree's hyperloglog.c needs from the rest of its server. Values are allocated and copied as
// the server does it, because some faults depend on the room that a string has.

// Trees declare these differently, so their declarations are put out of the way.
#define dbAdd declared_dbAdd
#define updateKeysizesHist declared_updateKeysizesHist
#define notifyKeyspaceEvent declared_notifyKeyspaceEvent
#define ll2string declared_ll2string
#define ull2string declared_ull2string
#include "server.h"
#undef dbAdd
#undef updateKeysizesHist
#undef notifyKeyspaceEvent
#undef ll2string
#undef ull2string

#include <setjmp.h>
#include <stdarg.h>

#include "fuzz/standins/standins.h"

__typeof__(server) server;
__typeof__(shared) shared;

static client caller;
typedef __typeof__(*caller.db) Database;
static Database database;

enum {
  kLongestEmbedded = 44,
  kAddsByReference = _Generic(&declared_dbAdd, void (*)(Database*, robj*, robj**) : 1, default : 0),
  kAddsByValue = _Generic(&declared_dbAdd, void (*)(Database*, robj*, robj*) : 1,
                          dictEntry* (*)(Database*, robj*, robj*) : 1, default : 0),
};
_Static_assert(kAddsByReference || kAddsByValue, "a stand-in for this tree's kind of dbAdd");

static jmp_buf before_command;
static char words_buffer[512];

static StandinText text_of(const char* words) { return (StandinText){words, strlen(words)}; }
static StandinText sds_text(sds string) { return (StandinText){string, sdslen(string)}; }

// Objects

static robj* new_object(size_t extra, int type, int encoding, void* pointer) {
  robj* object = zmalloc(sizeof(robj) + extra);
  memset(object, 0, sizeof(robj));
  object->type = type;
  object->encoding = encoding;
  object->refcount = 1;
  object->ptr = pointer;
  return object;
}

robj* createObject(int type, void* pointer) {
  return new_object(0, type, OBJ_ENCODING_RAW, pointer);
}

void* standin_string(StandinText text) {
  if (text.size > kLongestEmbedded) {
    return createObject(OBJ_STRING, sdsnewlen(text.bytes, text.size));
  }
  robj* object =
      new_object(sizeof(struct sdshdr8) + text.size + 1, OBJ_STRING, OBJ_ENCODING_EMBSTR, NULL);
  struct sdshdr8* string = (struct sdshdr8*)(object + 1);
  string->len = string->alloc = text.size;
  string->flags = SDS_TYPE_8;
  memcpy(string->buf, text.bytes, text.size);
  string->buf[text.size] = '\0';
  object->ptr = string->buf;
  return object;
}

void* standin_number(long number) {
  return new_object(0, OBJ_STRING, OBJ_ENCODING_INT, (void*)number);
}
void* standin_set(void) { return new_object(0, OBJ_SET, OBJ_ENCODING_INTSET, NULL); }
int standin_is_string(void* value) { return ((robj*)value)->type == OBJ_STRING; }

StandinText standin_bytes(void* value) {
  const robj* object = value;
  if (object->encoding != OBJ_ENCODING_INT) {
    return sds_text(object->ptr);
  }
  snprintf(words_buffer, sizeof words_buffer, "%ld", (long)object->ptr);
  return text_of(words_buffer);
}

static robj* raw_copy(robj* object) {
  const StandinText text = standin_bytes(object);
  return createObject(OBJ_STRING, sdsnewlen(text.bytes, text.size));
}

void* standin_copy(void* value) {
  robj* object = value;
  if (object->encoding == OBJ_ENCODING_RAW) {
    return raw_copy(object);
  }
  return object->encoding == OBJ_ENCODING_EMBSTR
             ? standin_string(standin_bytes(object))
             : new_object(0, object->type, object->encoding, object->ptr);
}

void decrRefCount(robj* object) {
  if (object->encoding == OBJ_ENCODING_RAW) {
    sdsfree(object->ptr);
  }
  zfree(object);
}

void standin_free(void* value) { decrRefCount(value); }
size_t stringObjectLen(robj* object) { return standin_bytes(object).size; }

// The keyspace

static robj* editable(StandinText key, robj* object) {
  if (object->encoding != OBJ_ENCODING_RAW) {
    object = raw_copy(object);
    standin_store(key, object);
  }
  return object;
}

void standin_append(StandinText key, void* value, StandinText more) {
  robj* object = editable(key, value);
  object->ptr = sdscatlen(object->ptr, more.bytes, more.size);
}

void standin_overwrite(StandinText key, void* value, size_t offset, StandinText bytes) {
  if (value == NULL) {
    value = createObject(OBJ_STRING, sdsnewlen(NULL, offset + bytes.size));
    standin_store(key, value);
  }
  robj* object = editable(key, value);
  object->ptr = sdsgrowzero(object->ptr, offset + bytes.size);
  memcpy((char*)object->ptr + offset, bytes.bytes, bytes.size);
}

robj* lookupKeyRead(Database* db, robj* key) { return standin_find(sds_text(key->ptr)); }
robj* lookupKeyWrite(Database* db, robj* key) { return lookupKeyRead(db, key); }
robj* dbUnshareStringValue(Database* db, robj* key, robj* object) {
  return editable(sds_text(key->ptr), object);
}

void* dbAdd(Database* db, robj* key, void* value) {
  standin_store(sds_text(key->ptr), kAddsByReference ? *(robj**)value : value);
  return NULL;
}

void signalModifiedKey(client* from, Database* db, robj* key) {}
void notifyKeyspaceEvent(void) {}
void updateKeysizesHist(void) {}
int getKeySlot(sds key) { return 0; }

// Replies

static void reply_in_resp(sds line) {
  standin_reply(line[0], (StandinText){line + 1, sdslen(line) - 3}, strtoll(line + 1, NULL, 10));
}

void addReply(client* to, robj* line) { reply_in_resp(line->ptr); }

void addReplySds(client* to, sds line) {
  reply_in_resp(line);
  sdsfree(line);
}

void addReplyLongLong(client* to, long long number) { standin_reply(':', text_of(""), number); }
void addReplyArrayLen(client* to, long length) { standin_reply('*', text_of(""), length); }
void addReplyStatus(client* to, const char* status) { standin_reply('+', text_of(status), 0); }
void addReplyBulkCBuffer(client* to, const void* bytes, size_t size) {
  standin_reply('$', (StandinText){bytes, size}, 0);
}

void addReplyError(client* to, const char* error) {
  addReplySds(to, sdscatprintf(sdsempty(), "%s%s\r\n", error[0] == '-' ? "" : "-ERR ", error));
}

void addReplyErrorFormat(client* to, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(words_buffer, sizeof words_buffer, format, arguments);
  va_end(arguments);
  addReplyError(to, words_buffer);
}

int checkType(client* to, robj* object, int type) {
  const int is_wrong = object != NULL && object->type != type;
  if (is_wrong) {
    addReplyError(to, "-WRONGTYPE Operation against a key holding the wrong kind of value");
  }
  return is_wrong;
}

int ll2string(char* text, size_t room, long long number) {
  return snprintf(text, room, "%lld", number);
}
int ull2string(char* text, size_t room, unsigned long long number) {
  return snprintf(text, room, "%llu", number);
}

// Commands

void _serverAssert(const char* condition, const char* file, int line) {
  const char* name = strrchr(file, '/');
  snprintf(words_buffer, sizeof words_buffer, "==> %s:%d '%s' is not true",
           name == NULL ? file : name + 1, line, condition);
  longjmp(before_command, 1);
}

void _serverPanic(const char* file, int line, const char* format, ...) {
  _serverAssert(format, file, line);
}

void standin_set_sparse_limit(size_t bytes) { server.hll_sparse_max_bytes = bytes; }

static void call_by_name(const char* name) {
  if (strcasecmp(name, "PFADD") == 0) {
    pfaddCommand(&caller);
  } else if (strcasecmp(name, "PFCOUNT") == 0) {
    pfcountCommand(&caller);
  } else if (strcasecmp(name, "PFMERGE") == 0) {
    pfmergeCommand(&caller);
  } else if (strcasecmp(name, "PFDEBUG") == 0) {
    pfdebugCommand(&caller);
  } else {
    pfselftestCommand(&caller);
  }
}

const char* standin_run(const StandinText* words, size_t count) {
  if (caller.db == NULL) {
    caller.db = &database;
    shared.ok = standin_string(text_of("+OK\r\n"));
    shared.czero = standin_string(text_of(":0\r\n"));
    shared.cone = standin_string(text_of(":1\r\n"));
  }
  caller.argc = (int)count;
  caller.argv = zmalloc(count * sizeof(robj*));
  for (size_t i = 0; i < count; ++i) {
    caller.argv[i] = standin_string(words[i]);
  }
  const char* volatile failure = NULL;
  if (setjmp(before_command) == 0) {
    call_by_name(caller.argv[0]->ptr);
  } else {
    failure = words_buffer;
  }
  for (size_t i = 0; i < count; ++i) {
    decrRefCount(caller.argv[i]);
  }
  zfree(caller.argv);
  return failure;
}
