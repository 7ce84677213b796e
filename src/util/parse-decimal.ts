const PLAIN_NUMBER_PATTERN = /^[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?$|^0x[\da-f]+$/i;
/** Groups: the integer part, its thousands separator, and the digits after a decimal separator that differs from it. */
const GROUPED_NUMBER_PATTERN = /^([-+]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?$/;

/** Whether the comma in `text` could be a decimal or a thousands separator, as in `6,000`. */
export function hasAmbiguousComma(text: string): boolean {
  return /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
}

/** Parses a typed number, or returns NaN. A single point or comma is the decimal separator. */
export function parseDecimal(text: string): number {
  if (PLAIN_NUMBER_PATTERN.test(text)) return Number(text.replace(',', '.'));
  const [, integerPart, separator, fraction = ''] = GROUPED_NUMBER_PATTERN.exec(text) ?? [];
  return integerPart ? Number(`${integerPart.replaceAll(separator!, '')}.${fraction}`) : Number.NaN;
}
