/** The bundler gives a template as its text. */
declare module "*.bx" {
  const text: string
  export default text
}
