import { act, cleanup, render, screen } from '@testing-library/react';
import { afterEach, expect, test } from 'vitest';
import { createCommandRegistry, provideCommandRegistry } from '../../src/app/commands/command-registry';
import { ConnectionError } from '../../src/app/features/connection/connection-error';
import { ConnectionIndicator } from '../../src/app/features/connection/connection-status';
import { Session } from '../../src/app/session/session';
import { provideSessions, SessionManager } from '../../src/app/session/session-manager';
import { createDialogStore, provideDialogs } from '../../src/app/ui/dialog-store';
import { applyProviders } from '../../src/app/ui/service-context';

afterEach(cleanup);

test('while a log is open, shows the connection state only if a vehicle is followed', () => {
  const [live, log] = [true, false].map((isLive) => new Session(60e6, () => ({ isLive, nowUs: () => 0 })));
  live.telemetry.setState(({ connection }) => ({
    connection: { ...connection, state: 'refused', detail: 'It answered 403.' },
  }));
  const sessions = new SessionManager(live);
  const providers = [
    provideSessions(sessions),
    provideDialogs(createDialogStore()),
    provideCommandRegistry(createCommandRegistry()),
  ];
  const { container } = render(
    applyProviders(
      providers,
      <>
        <ConnectionIndicator />
        <ConnectionError />
      </>,
    ),
  );
  expect(screen.getByRole('status').textContent).toBe('Refused It answered 403.');
  act(() => sessions.activate(log));
  expect(container.textContent).toBe('No link A log needs no server.');
  act(() => live.vehicleSelection.setState({ vehicles: ['kestrel'] }));
  expect(screen.getByRole('status').textContent).toBe('Refused It answered 403.');
  expect(screen.getByRole('button').textContent).toBe('Enter a token');
});
