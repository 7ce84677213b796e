import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';

/** The primary result codes of SQLite that are handled. */
export const SQLITE = { wrongSchema: 1, busy: 5, corrupt: 11, full: 13, notADatabase: 26 } as const;

export function getSqliteCode(error: unknown): number | undefined {
  const { errcode } = error as { errcode?: unknown };
  return typeof errcode === 'number' ? errcode & 0xff : undefined;
}

/** A SQLite connection that prepares each statement once. The caller names the type of a query's rows. */
export class Connection {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #commitCallbacks: (() => void)[] = [];

  constructor(location: string | URL) {
    this.#database = new DatabaseSync(location);
  }

  get isOpen(): boolean {
    return this.#database.isOpen;
  }

  execute(sql: string): void {
    this.#database.exec(sql);
  }

  /** Returns the number of changed rows. */
  run(sql: string, ...parameters: SQLInputValue[]): number {
    return Number(this.#prepare(sql).run(...parameters).changes);
  }

  getRow<Row>(sql: string, ...parameters: SQLInputValue[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  getRows<Row>(sql: string, ...parameters: SQLInputValue[]): Row[] {
    return this.#prepare(sql).all(...parameters) as Row[];
  }

  getPragma(name: string): number {
    return Object.values(this.getRow<Record<string, number>>(`PRAGMA ${name}`)!)[0]!;
  }

  runTransaction(write: () => void): void {
    this.run('BEGIN');
    this.#commitCallbacks = [];
    try {
      write();
      this.run('COMMIT');
    } catch (error) {
      // Some errors roll back by themselves.
      if (this.#database.isTransaction) this.run('ROLLBACK');
      throw error;
    }
    for (const callback of this.#commitCallbacks.splice(0)) callback();
  }

  /** Calls `callback` if the current transaction commits, so that state in memory follows the database. */
  afterCommit(callback: () => void): void {
    this.#commitCallbacks.push(callback);
  }

  close(): void {
    if (this.isOpen) this.#database.close();
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
