/** Red, amber and purple are excluded: they are reserved for alarms, data loss and the best lap. */
export const TRACE_COLOURS = ['blue', 'green', 'pink', 'cyan', 'lime', 'silver', 'teal', 'sand', 'indigo'] as const;
