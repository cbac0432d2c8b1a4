package options

// ReadPGP names files of keys, on a volume.
// +kubebuilder:validation:MinProperties=1
type ReadPGP struct {
	// DecryptWith is the file of your secret key.
	DecryptWith Template `json:"decryptWith,omitempty" scope:"step"`
	// SignedBy are files of public keys, one of which must have signed.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	SignedBy []Template `json:"signedBy,omitempty" scope:"step"`
}

// WritePGP names files of keys, on a volume.
// +kubebuilder:validation:MinProperties=1
type WritePGP struct {
	// EncryptTo are the files of the recipients' public keys.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	EncryptTo []Template `json:"encryptTo,omitempty" scope:"step"`
	// SignWith is the file of your secret key.
	SignWith Template `json:"signWith,omitempty" scope:"step"`
}
