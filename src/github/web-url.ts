/** The address that people browse, from that of the API. */
export function webUrlOf(apiUrl: string): string {
  return apiUrl.endsWith("/api/v3") ? apiUrl.slice(0, -"/api/v3".length) : apiUrl.replace("//api.", "//");
}
