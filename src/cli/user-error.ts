/** An error in the user's arguments or input. The command prints its message without a stack trace and exits with 1. */
export class UserError extends Error {}
