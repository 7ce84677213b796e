export const MS_US = 1_000;
export const SECOND_US = 1_000_000;
export const MINUTE_US = 60_000_000;
export const HOUR_US = 3_600_000_000;

export const TIME_UNITS = ['s', 'ms', 'us', 'ns'] as const;
export type TimeUnit = (typeof TIME_UNITS)[number];
/** A timestamp before 1973 is treated as time since the logger started, not as a date. */
export const MIN_DATE_US = 1e14;
