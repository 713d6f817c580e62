/** What an example or a snippet says that it prints, in the comment that ends it. */
export function promisedOutput(source) {
  const [, comment] = /^\/\/ Prints:\n((?:\/\/.*\n)+)/m.exec(source) ?? [];
  if (comment === undefined) throw new Error(`This does not end with a "// Prints:" comment:\n${source}`);
  return comment.replace(/^\/\/ ?/gm, "");
}
