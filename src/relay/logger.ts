import { destination, type Level, pino, stdTimeFunctions } from 'pino';

const WARNING_THROTTLE_MS = 10_000;

export interface Logger {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
  /**
   * Logs each `kind` at most once in 10 s, with the count of suppressed messages. The set of kinds must be small and
   * fixed.
   */
  warnThrottled(kind: string, fields: object, message: string): void;
}

/** Creates a logger that writes JSON lines to stderr. */
export function createLogger(level: Level): Logger {
  const pinoLogger = pino(
    { level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    destination(2),
  );
  const throttleStates = new Map<string, { loggedMs: number; skipped: number }>();
  return {
    info: (fields, message) => pinoLogger.info(fields, message),
    warn: (fields, message) => pinoLogger.warn(fields, message),
    error: (fields, message) => pinoLogger.error(fields, message),
    warnThrottled(kind, fields, message) {
      const throttleState = throttleStates.get(kind);
      if (throttleState && performance.now() - throttleState.loggedMs < WARNING_THROTTLE_MS) {
        throttleState.skipped++;
        return;
      }
      throttleStates.set(kind, { loggedMs: performance.now(), skipped: 0 });
      pinoLogger.warn({ ...fields, skipped: throttleState?.skipped || undefined }, message);
    },
  };
}
