import type { TeamStatus } from '../../storage/team-client';

/** Says why this screen's changes do not reach the team. Returns undefined if they do. */
export function describeSharingProblem(status: TeamStatus): string | undefined {
  if (status.connectionError) return `The relay refuses this screen: ${status.connectionError}.`;
  if (status.connection === 'offline') return 'The relay is unreachable. Changes are merged when it is back.';
  if (status.writeError) return `This screen may only read: ${status.writeError}.`;
  return status.refusalError && `The relay refused a change: ${status.refusalError}.`;
}
