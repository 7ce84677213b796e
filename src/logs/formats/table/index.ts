import { parseHeading } from '../../../decoders/text/heading';
import { LogError } from '../../errors';
import { scoreTimeName } from '../../headings';
import type { LogFormat } from '../log-format';
import { findTableHead, repairPackedHeadings, type TableHead } from './header';
import { inferSchema } from './infer-schema';
import { readTable } from './read';
import { convertSpaceSeparated, replaceSpacesWithTabs } from './space-separated';

const hasTimeHeading = (head: TableHead | undefined): boolean =>
  head?.header.cells.some((cell) => scoreTimeName(parseHeading(cell).name) > 0) ?? false;

/** Delimited text from a logger or a spreadsheet. Its schema is inferred from its first rows. */
export const tableFormat: LogFormat = {
  // Any text is accepted, so that `read` can report why it is not a table.
  detect: async () => true,
  async read(input) {
    const { builder, options } = input;
    const rawText = await input.getText();
    const text = { ...rawText, head: repairPackedHeadings(rawText.head) };
    const head = findTableHead(text, options.encoding);
    // Spaces are tried last. Decimal commas between them may look like a table that has no time column.
    const spacedHead = hasTimeHeading(head)
      ? undefined
      : findTableHead({ ...text, head: replaceSpacesWithTabs(text.head, text.newline) }, options.encoding);
    if (head && !(spacedHead?.delimiter === '\t' && hasTimeHeading(spacedHead)))
      return readTable(text, inferSchema(head, options), builder, options);
    if (!spacedHead)
      throw new LogError(
        'Found no table: the start of the file has no rows of numbers separated by commas, semicolons, tabs, bars or spaces.',
      );
    const convertedText = convertSpaceSeparated(text, spacedHead);
    const schema = { ...inferSchema(spacedHead, options), originalDelimiter: 'spaces' };
    return readTable(convertedText, schema, builder, options);
  },
};
