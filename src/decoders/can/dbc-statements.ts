export interface DbcStatement {
  keyword: string;
  /** The text after the keyword, with any continuation lines. */
  body: string;
  lineNumber: number;
}

const KEYWORD = /^\s*(VERSION|[A-Z][A-Z_]*_)(?![\w])/;
/** A comment may quote a definition, so these keywords do not end a comment whose string is still open. */
const DEFINITION_KEYWORDS = new Set(['BO_', 'SG_']);

function isCommentClosed(line: string, isFirstLine: boolean): boolean {
  return /"\s*;\s*$/.test(line) || (isFirstLine && /^[^"]*"[^"]*"\s*$/.test(line));
}

/**
 * Splits a DBC file at the lines that start with a keyword. It does not rely on semicolons or balanced quotes, so a
 * damaged statement does not affect the next.
 */
export function splitStatements(text: string): DbcStatement[] {
  const statements: DbcStatement[] = [];
  let isInComment = false;
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const match = KEYWORD.exec(line);
    if (match && !(isInComment && DEFINITION_KEYWORDS.has(match[1]!))) {
      const body = line.slice(match[0].length).trim();
      statements.push({ keyword: match[1]!, body, lineNumber: index + 1 });
      isInComment = match[1] === 'CM_' && body !== '' && !isCommentClosed(body, true);
    } else if (statements.length > 0 && line.trim() !== '' && !line.trimStart().startsWith('//')) {
      statements.at(-1)!.body += `\n${line}`;
      isInComment &&= !isCommentClosed(line, false);
    }
  }
  // The NS_ section lists keywords alone.
  return statements.filter(({ body }) => body !== '');
}
