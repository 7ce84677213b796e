import type { LogFormat } from '../log-format';

/** A Parquet file with one row per sample or one column per signal. Its libraries are loaded on first use. */
export const parquetFormat: LogFormat = {
  detect: ({ bytes }) => bytes.hasSignature('PAR1'),
  read: async (input) => (await import('./read')).readParquetLog(input),
};
