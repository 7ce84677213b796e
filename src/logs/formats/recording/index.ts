import type { LogFormat } from '../log-format';
import { isRecording, readRecording } from './read';

/** A `.pitwall` file. */
export const recordingFormat: LogFormat = {
  isExact: true,
  detect: ({ bytes }) => isRecording(bytes),
  read: ({ bytes, builder }) => readRecording(bytes, builder),
};
