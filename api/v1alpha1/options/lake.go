package options

// ParquetReader reads the rows of a Parquet file.
type ParquetReader struct {
	Input `json:",inline"`
}

// AvroReader reads the records of an Avro container file.
type AvroReader struct {
	Input `json:",inline"`
}

// TypedOutput is a file that carries its own schema.
type TypedOutput struct {
	Output `json:",inline"`
	// Fields are the columns, in order. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" pin:"" names:"item"`
	// Types fix the types of columns. By default those follow the fields.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Types []ColumnType `json:"types,omitempty"`
}

// ColumnType fixes the type of a column. An item that it cannot hold is bad.
type ColumnType struct {
	// Name is a field, or a path such as lines.price.
	Name FieldName `json:"name"`
	// Type is what values are converted to. With precision it is decimal.
	Type Type `json:"type,omitempty"`
	// Precision is the number of a decimal's digits.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=76
	Precision int32 `json:"precision,omitempty"`
	// Scale is how many of those follow the point.
	// +kubebuilder:validation:Minimum=0
	Scale int32 `json:"scale,omitempty"`
}

// ParquetWriter writes a Parquet file.
type ParquetWriter struct {
	TypedOutput `json:",inline"`
	// Compression defaults to Snappy.
	// +kubebuilder:validation:Enum=Snappy;Zstd;Gzip;None
	Compression string `json:"compression,omitempty"`
}

// AvroWriter writes an Avro container file.
type AvroWriter struct {
	TypedOutput `json:",inline"`
	// Compression defaults to Snappy.
	// +kubebuilder:validation:Enum=Deflate;Snappy;Zstd;None
	Compression string `json:"compression,omitempty"`
}
