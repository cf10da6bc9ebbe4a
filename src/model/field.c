#include "model/field.h"

void cx_fields_init(const CxField *fields, void *holder)
{
    for (const CxField *field = fields; field->key; field++) {
        void *value = G_STRUCT_MEMBER_P(holder, field->offset);
        if (field->type == CX_FIELD_LIST)
            *(CxList **)value = cx_list_new();
        else if (field->type == CX_FIELD_OBJECT)
            *(json_t **)value = json_object();
        else if (field->type == CX_FIELD_PART)
            cx_fields_init(field->part, value);
    }
}

void cx_fields_clear(const CxField *fields, void *holder)
{
    for (const CxField *field = fields; field->key; field++) {
        void *value = G_STRUCT_MEMBER_P(holder, field->offset);
        if (field->type == CX_FIELD_LIST)
            g_ptr_array_unref(*(CxList **)value);
        else if (field->type == CX_FIELD_OBJECT)
            json_decref(*(json_t **)value);
        else if (field->type == CX_FIELD_PART)
            cx_fields_clear(field->part, value);
    }
}

const char *cx_fields_read(const CxField *fields, void *holder, const json_t *json)
{
    const char *absent = NULL;
    for (const CxField *field = fields; field->key && !absent; field++) {
        void *value = G_STRUCT_MEMBER_P(holder, field->offset);
        json_t *stored = json_object_get(json, field->key);
        if (field->type == CX_FIELD_NUMBER) {
            *(int *)value = (int)json_integer_value(stored);
        } else if (field->type == CX_FIELD_FLAG) {
            *(bool *)value = json_is_true(stored);
        } else if (field->type == CX_FIELD_LIST) {
            g_autoptr(CxList) items = cx_json_list(json, field->key);
            cx_list_extend(*(CxList **)value, items);
        } else if (field->type == CX_FIELD_OBJECT) {
            json_object_update(*(json_t **)value, stored);
        } else if (field->type == CX_FIELD_PART) {
            absent = cx_fields_read(field->part, value, stored);
        } else {
            *(const char **)value = cx_json_text(json, field->key);
            if (field->type == CX_FIELD_NEEDED_TEXT && !json_is_string(stored))
                absent = field->key;
        }
    }
    return absent;
}

json_t *cx_fields_write(const CxField *fields, const void *holder)
{
    json_t *json = json_object();
    for (const CxField *field = fields; field->key; field++) {
        const void *value = G_STRUCT_MEMBER_P(holder, field->offset);
        if (field->type == CX_FIELD_NUMBER)
            json_object_set_new(json, field->key, json_integer(*(const int *)value));
        else if (field->type == CX_FIELD_FLAG)
            json_object_set_new(json, field->key, json_boolean(*(const bool *)value));
        else if (field->type == CX_FIELD_LIST)
            cx_json_set_list(json, field->key, *(CxList *const *)value);
        else if (field->type == CX_FIELD_OBJECT)
            json_object_set(json, field->key, *(json_t *const *)value);
        else if (field->type == CX_FIELD_PART)
            json_object_set_new(json, field->key, cx_fields_write(field->part, value));
        else
            cx_json_set_text(json, field->key, *(const char *const *)value);
    }
    return json;
}
