/** Returns the message of a thrown value, which need not be an `Error`. */
export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/**
 * Returns a rejection handler that writes the error to the console, for a failure that needs no action from the user or
 * is already shown elsewhere. `operation` completes "Failed to". It skips consecutive errors with the same message.
 */
export function createErrorLogger(operation: string): (error: unknown) => undefined {
  let lastMessage: string | undefined;
  return (error) => {
    const message = getErrorMessage(error);
    if (message !== lastMessage) console.warn(`Failed to ${operation}:`, error);
    lastMessage = message;
  };
}
