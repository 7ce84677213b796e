import type { LogFormat } from '../log-format';
import { readTable } from '../table/read';
import { detectExportSchema } from './schema';

/** A long or wide CSV file that Pitwall exported. Its schema is fixed, so its names and values are read exactly. */
export const csvExportFormat: LogFormat = {
  isExact: true,
  detect: async (input) => detectExportSchema(await input.getText()) !== undefined,
  async read(input) {
    const text = await input.getText();
    return readTable(text, detectExportSchema(text)!, input.builder, input.options);
  },
};
