/** A request that the current runs do not allow. */
export class RunError extends Error {
  constructor(
    readonly reason: 'not_found' | 'conflict' | 'busy',
    message: string,
  ) {
    super(message);
  }
}
