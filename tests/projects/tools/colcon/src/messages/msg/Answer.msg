int32 value
