import { Component, type ReactNode } from 'react';
import { getErrorMessage } from '../../util/errors';

export const RETRY_DELAY_MS = 5_000;

/**
 * Replaces `children` with an error message if they throw. It renders them again after `RETRY_DELAY_MS`, since the
 * screen may be unattended.
 */
export class ErrorBoundary extends Component<{ name: string; children: ReactNode }, { message: string | undefined }> {
  override state = { message: undefined };
  private timer: ReturnType<typeof setTimeout> | undefined;

  static getDerivedStateFromError(error: unknown) {
    return { message: getErrorMessage(error) };
  }

  override componentDidCatch(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.setState({ message: undefined }), RETRY_DELAY_MS);
  }

  override componentWillUnmount(): void {
    clearTimeout(this.timer);
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return this.props.children;
    return (
      <p className="empty" role="alert">
        <strong>{this.props.name} failed, and is being tried again.</strong> {this.state.message}
      </p>
    );
  }
}
