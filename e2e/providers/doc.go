// Package providers tests logins and usage figures on real pi, against local
// stand-ins that speak as pi's adapters expect the providers to.
package providers
