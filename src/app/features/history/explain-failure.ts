import { getErrorMessage } from '../../../util/errors';
import { CapacityError } from '../../sources/shared/sample-budgets';

/** Returns a rejection handler that throws a sentence for the user: `subject`, followed by the cause. */
export function explainFailure(subject: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof CapacityError) throw error;
    throw new Error(`${subject}: ${getErrorMessage(error)}.`, { cause: error });
  };
}
