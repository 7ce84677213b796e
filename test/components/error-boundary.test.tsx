import { act, cleanup, render, screen } from '@testing-library/react';
import { afterEach, expect, test, vi } from 'vitest';
import { ErrorBoundary } from '../../src/app/ui/error-boundary';

afterEach(() => {
  cleanup();
  vi.useRealTimers();
});

test('shows the error of a failing component, and retries it automatically', () => {
  vi.useFakeTimers();
  let isBroken = true;
  function FailingComponent() {
    if (isBroken) throw new Error('No such series');
    return 'Speed';
  }
  const { container } = render(
    <ErrorBoundary name="This panel">
      <FailingComponent />
    </ErrorBoundary>,
    { onCaughtError: () => undefined },
  );
  expect(screen.getByText('This panel failed, and is being tried again.').tagName).toBe('STRONG');
  expect(screen.getByRole('alert').textContent).toContain('No such series');
  isBroken = false;
  act(() => vi.advanceTimersByTime(5_000));
  expect(container.textContent).toBe('Speed');
});
