export function isPostgresUrl(written: string): boolean {
  return /^postgres(ql)?:\/\//.test(written) && URL.canParse(written);
}
