/** The `version` in a file's `pitwall` metadata. */
export const FORMAT_VERSION = 1;
