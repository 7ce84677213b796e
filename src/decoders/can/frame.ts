export const MAX_STANDARD_ID = 0x7ff;
export const MAX_EXTENDED_ID = 0x1fff_ffff;
/** The payload of a CAN FD frame. */
export const MAX_FRAME_BYTES = 64;

export interface CanFrame {
  id: number;
  /** Whether `id` has 29 bits. Undefined if the input does not say. */
  isExtended: boolean | undefined;
  data: ArrayLike<number>;
  /** The interface or channel, if the input names one. */
  bus?: string | undefined;
  /** The input's timestamp in µs, if its format fixes the unit. */
  timeUs?: number | undefined;
}

/** A frame, `'no data'` for a remote or error frame, or undefined if the input is not a frame of this format. */
export type ParsedFrame = CanFrame | 'no data' | undefined;

/** Formats an id as `candump` does, with 3 digits for 11 bits and 8 for 29, after `0x`. */
export function formatCanId({ id, isExtended }: Pick<CanFrame, 'id' | 'isExtended'>): string {
  const digitCount = (isExtended ?? id > MAX_STANDARD_ID) ? 8 : 3;
  return `0x${id.toString(16).toUpperCase().padStart(digitCount, '0')}`;
}
