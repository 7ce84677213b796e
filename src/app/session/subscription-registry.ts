import { compilePatterns, escapeSignalName, isGlob } from '../../protocol/glob';
import type { Span } from '../../time/span';
import { Emitter } from '../ui/emitter';

/** What one part of the app needs from the data source. */
export interface SubscriptionDeclaration {
  /** Signal names and glob patterns. */
  patterns: readonly string[];
  /** Names of signals that the page computes itself. They are never subscribed to, whoever declares them. */
  derivedNames?: readonly string[];
}

/** The owner that declares the inputs of math channels, alarms and laps. */
export const ANALYSIS_OWNER_ID = 'analysis';

/** Collects the patterns and time ranges that features need. The data source observes it, and no feature calls the source. */
export class SubscriptionRegistry {
  /** Fires when the result of `getPatterns` or `isDeferred` may have changed. */
  readonly changes = new Emitter<void>();
  /** Fires for each range of the shared axis whose history is needed. */
  readonly rangeRequests = new Emitter<Span>();
  private readonly declarations = new Map<string, SubscriptionDeclaration>();
  private readonly deferrals = new Set<symbol>();

  /** Replaces the previous declaration of `ownerId`. */
  declare(ownerId: string, declaration: SubscriptionDeclaration): void {
    this.declarations.set(ownerId, declaration);
    this.changes.emit();
  }

  /** The patterns that `ownerId` has declared. */
  getDeclaredPatterns(ownerId: string): readonly string[] {
    return this.declarations.get(ownerId)?.patterns ?? [];
  }

  requestRange(range: Span): void {
    this.rangeRequests.emit(range);
  }

  /** Stops the source from subscribing until the returned function is called. */
  defer(): () => void {
    const deferral = Symbol();
    this.deferrals.add(deferral);
    return () => {
      if (this.deferrals.delete(deferral)) this.changes.emit();
    };
  }

  get isDeferred(): boolean {
    return this.deferrals.size > 0;
  }

  /**
   * The declared patterns, sorted, without derived names. A name that a declared glob matches is omitted, unless
   * `includeMatchedNames` is set.
   */
  getPatterns(includeMatchedNames = false): string[] {
    const declarations = [...this.declarations.values()];
    const patterns = new Set(declarations.flatMap((declaration) => declaration.patterns));
    for (const name of declarations.flatMap(({ derivedNames }) => derivedNames ?? [])) {
      patterns.delete(name);
      patterns.delete(escapeSignalName(name));
    }
    const globs = [...patterns].filter(isGlob);
    const matchesGlob = compilePatterns(includeMatchedNames ? [] : globs);
    const names = [...patterns].filter((pattern) => pattern !== '' && !isGlob(pattern) && !matchesGlob(pattern));
    return [...globs, ...names.map(escapeSignalName)].sort();
  }
}
